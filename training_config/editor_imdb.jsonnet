// The paper's editor for IMDB (PRED + GRAD).
local predictor = 'distilbert/distilbert-base-uncased-finetuned-sst-2-english';

(import 'editor.libsonnet').paper('imdb', predictor)
