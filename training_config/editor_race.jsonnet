// The paper's editor for RACE (PRED + GRAD).
local predictor = 'predictor_race/model.tar.gz';

(import 'editor.libsonnet').paper('race', predictor)
