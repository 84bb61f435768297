// A small predictor for the files that plant_cue.py writes into the folder `planted`.
local small = import '../training_config/predictor_imdb_small.jsonnet';

small {
  dataset_reader: {
    type: 'text_classification_json',
    token_indexers: small.dataset_reader.token_indexers,
    max_sequence_length: 400,
  },
  train_data_path: 'planted/train.jsonl',
  validation_data_path: 'planted/dev.jsonl',
}
