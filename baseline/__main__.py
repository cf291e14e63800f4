import sys

from evaluator.support.extras import advice_for

try:
    from baseline.cli import main
except ModuleNotFoundError as error:
    sys.exit(advice_for(error) or str(error))

sys.exit(main(sys.argv[1:]))
