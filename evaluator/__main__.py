import sys

from evaluator.cli import main

main(sys.argv[1:], "python -m evaluator")
