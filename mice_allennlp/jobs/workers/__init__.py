from mice_allennlp.jobs.workers.pool import Workers

__all__ = ["Workers"]
