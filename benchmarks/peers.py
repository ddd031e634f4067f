"""The public model that is audited, corrected and timed."""

SENTIMENT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
