// An editor for IMDB that trains on a laptop.
local predictor = 'distilbert/distilbert-base-uncased-finetuned-sst-2-english';

(import 'editor.libsonnet').small('imdb', predictor)
