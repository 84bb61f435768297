// The paper's predictor for 20 Newsgroups: RoBERTa-large.
(import 'predictor.libsonnet').paper_classifier('newsgroups')
