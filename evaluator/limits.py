"""The limits on inputs that docs/scoring.md lists."""

SUBMISSION_BYTES = 512 * 2**20
GROUND_TRUTH_BYTES = 2048 * 2**20
TRACKS = 100_000
MASKS_PER_FRAME = 1_000
RUNS_PER_MASK = 200_000  # of a submission, like the next
RUNS_PER_SEQUENCE = 100_000_000
LINES_PER_FILE = 1_000_000  # of MOTS text
BOXES_PER_FILE = 10_000_000
PAIRS = 50_000_000  # of a true and a predicted mask or box that overlap, in one sequence
FRAMES = 10_000_000
FRAME_SIDE = 16_384  # keeps every pixel index within 32 bits
ZIP_DIRECTORY_BYTES = 8 * 2**20  # about 100,000 files
PNG_PIXELS = 2**26  # in one image: twice those of 8K
PNG_FRAMES = 100_000  # in all sequences, like the next
ALL_PNG_PIXELS = 200 * 10**9
EVENTS = 2**29  # in a sequence: what a submission can hold at one byte each
EVENT_MASKS = 2_000_000  # in a sequence: its ids, counted in each window
