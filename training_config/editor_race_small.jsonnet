// An editor for RACE that trains on a laptop.
local predictor = 'predictor_race_small/model.tar.gz';

(import 'editor.libsonnet').small('race', predictor, texts=1000)
