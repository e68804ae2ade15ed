"""Family selection, penalised local scores and goodness of fit."""
