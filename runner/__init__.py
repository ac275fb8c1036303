"""What runs a factory: stores, activities, the engine and the scheduler."""

import os
import sys

if sys.platform == "linux":
    # Arrow's own allocator is no quicker here, and holds some 80 MB more once threads share it.
    # Arrow reads this as it is imported, and `set_memory_pool` would not reach all of it.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
