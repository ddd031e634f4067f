"""Files and frames, in and out, and the public data sets."""
