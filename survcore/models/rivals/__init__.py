"""Other learners, which are judged on a run's splits and never exported. The way in is `fitting.fit_rival`."""
