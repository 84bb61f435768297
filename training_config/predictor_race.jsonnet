// The paper's predictor for RACE: RoBERTa-large. Give your copy of RACE as dataset_reader.data.
(import 'predictor.libsonnet').multiple_choice()
