import sys

from recordings.cli import main

sys.exit(main(sys.argv[1:]))
