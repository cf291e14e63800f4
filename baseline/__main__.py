import os
import sys

from evaluator.support.extras import advice_for

# The pipeline has threads of its own, and OpenCV's would only spin beside them.
os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")

try:
    from baseline.cli import main
except ModuleNotFoundError as error:
    sys.exit(advice_for(error) or str(error))

sys.exit(main(sys.argv[1:]))
