from sischallenge.manage import main

main()
