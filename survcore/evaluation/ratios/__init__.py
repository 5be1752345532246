"""The table of hazard ratios: classical where the events allow, else penalised. The way in is `table.RatioTable`."""
