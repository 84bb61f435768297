// An editor for 20 Newsgroups that trains on a laptop.
local predictor = 'predictor_newsgroups_small/model.tar.gz';

(import 'editor.libsonnet').small('newsgroups', predictor)
