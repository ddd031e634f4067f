"""What the corrected model reads, how its scores are made, and their calibration."""
