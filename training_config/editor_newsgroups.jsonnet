// The paper's editor for 20 Newsgroups (PRED + GRAD).
local predictor = 'predictor_newsgroups/model.tar.gz';

(import 'editor.libsonnet').paper('newsgroups', predictor)
