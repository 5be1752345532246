# Rebuilds the two CSV files beside this script, with R's survival package alone:
#   Rscript tests/evaluation/from_r/rebuild.R
# The model is that of McLernon et al. (Annals of Internal Medicine 2023), fitted on `rotterdam` and judged on `gbsg`.
library(survival)
setwd(dirname(sub("--file=", "", grep("--file=", commandArgs(), value = TRUE))))
horizon <- 4.99

spline_term <- function(x, k) {
  cube <- function(knot) pmax(x - knot, 0)^3
  (cube(k[1]) - cube(k[2]) * (k[3] - k[1]) / (k[3] - k[2]) + cube(k[3]) * (k[2] - k[1]) / (k[3] - k[2])) / (k[3] - k[1])^2
}

five_years <- function(days, event, size, nodes, grade) {
  nodes <- pmin(nodes, 19)
  data.frame(
    years = pmin(days / 365.25, 5), event = event * (days / 365.25 <= 5), size = factor(size),
    nodes, nodes_spline = spline_term(nodes, c(0, 1, 9)), grade3 = as.integer(grade == 3)
  )
}

training <- with(rotterdam, five_years(
  ifelse(recur == 0 & death == 1, dtime, rtime), pmax(recur, death), as.integer(size), nodes, grade
))
d <- with(gbsg, five_years(rfstime, status, 1 + (size > 20) + (size > 50), nodes, grade))
model <- coxph(Surv(years, event) ~ size + nodes + nodes_spline + grade3, training)
d$risk <- round(1 - c(summary(survfit(model, d), times = 5)$surv), 10)
d$score <- log(-log(1 - d$risk))
d$fold <- seq_len(nrow(d)) %% 3
write.csv(d[c("years", "event", "risk", "nodes", "fold")], "predictions.csv", row.names = FALSE)

found <- list()
keep <- function(name, value, se = NA) found[[name]] <<- data.frame(name, value = c(value), se = c(se))
keep_c <- function(name, fit) keep(name, fit$concordance, sqrt(fit$var))

keep_c("harrell_c", concordance(Surv(years, event) ~ score, d, reverse = TRUE))
keep_c("uno_c", concordance(Surv(years, event) ~ score, d, reverse = TRUE, timewt = "n/G2", ymax = horizon))
keep_c("c_within_folds", concordance(Surv(years, event) ~ score + strata(fold), d, reverse = TRUE))
both <- concordance(coxph(Surv(years, event) ~ score, d), coxph(Surv(years, event) ~ nodes, d))
keep("c_difference", c(1, -1) %*% coef(both), sqrt(c(1, -1) %*% vcov(both) %*% c(1, -1)))

observed <- summary(survfit(Surv(years, event) ~ 1, d), times = horizon)
keep("observed_risk", 1 - observed$surv, observed$std.err)
keep("observed_expected", (1 - observed$surv) / mean(d$risk))

cut <- transform(d, event = event * (years <= horizon), years = pmin(years, horizon))
slope <- coxph(Surv(years, event) ~ score, cut)
keep("calibration_slope", coef(slope), sqrt(vcov(slope)))

knots <- quantile(d$score, c(0.1, 0.5, 0.9), names = FALSE)
smooth <- coxph(Surv(years, event) ~ score + spline_term(score, knots), cut)
keep("ici", mean(abs(1 - c(summary(survfit(smooth, cut), times = horizon)$surv) - d$risk)))
at <- summary(survfit(smooth, data.frame(score = log(-log(1 - 0.4)))), times = horizon)
keep("log_hazard_at_risk_0.4", log(-log(at$surv)), at$std.err / at$surv / -log(at$surv))

write.csv(do.call(rbind, found), "values.csv", row.names = FALSE)
