"""From labelled records to trained pipelines, in memory."""
