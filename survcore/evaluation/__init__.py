"""How well predictions hold on patients that a model never saw."""
