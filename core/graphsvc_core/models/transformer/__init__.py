"""The runtime of the small pretrained models: a BERT or a RoBERTa on onnxruntime, with no torch."""
