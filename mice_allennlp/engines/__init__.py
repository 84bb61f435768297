"""Running an instruction model that is not the predictor: on this machine, or behind a URL."""
