"""The post-nonlinear model h(y) = f(parents) + noise. The transform h, the predictor f and the noise are all fitted."""
