// A predictor for 20 Newsgroups that trains in a minute or two on a laptop.
(import 'predictor.libsonnet').small_classifier('newsgroups')
