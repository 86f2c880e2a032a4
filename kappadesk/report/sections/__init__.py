"""Each module lays out one part of a finished report as blocks. None of them works out an estimate."""
