"""What any long job needs: threads, workers, progress, checkpoints, and files that are never half written."""
