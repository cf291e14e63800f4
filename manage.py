#!/usr/bin/env python
from sischallenge.manage import main

if __name__ == "__main__":
    main()
