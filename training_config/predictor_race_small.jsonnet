// A predictor for RACE that trains on a laptop. Give your copy of RACE as dataset_reader.data.
local transformer = 'sentence-transformers/all-MiniLM-L6-v2';

(import 'predictor.libsonnet').multiple_choice(transformer, length_limit=192, epochs=1, lr=1e-4)
