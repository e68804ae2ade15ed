def correlated(frame, above):
    return frame.corr().abs() > above
