// A predictor for RACE that trains on a laptop. Give your copy of RACE as dataset_reader.data.
local transformer = 'google/bert_uncased_L-2_H-128_A-2';

(import 'predictor.libsonnet').multiple_choice(transformer, length_limit=192, batch_size=8, epochs=1, lr=3e-4)
