// The paper's predictor for IMDB: RoBERTa-large.
(import 'predictor.libsonnet').paper_classifier('imdb')
