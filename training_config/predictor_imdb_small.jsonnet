// A predictor for IMDB that trains in a minute or two on a laptop.
(import 'predictor.libsonnet').small_classifier('imdb')
