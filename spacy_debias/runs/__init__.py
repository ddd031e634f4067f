"""What is written to users' folders: runs, reports, pipelines and wheels."""
