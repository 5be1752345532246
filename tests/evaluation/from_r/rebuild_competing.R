# Rebuilds competing.csv, a simulated cohort with many ties, and R's values for it in competing_values.csv:
#   Rscript tests/evaluation/from_r/rebuild_competing.R
suppressMessages({library(survival); library(cmprsk); library(riskRegression); library(prodlim)})
setwd(dirname(sub("--file=", "", grep("--file=", commandArgs(), value = TRUE))))
set.seed(1)
n <- 500
horizon <- 24.5

d <- data.frame(age = round(rnorm(n, 60, 10)), stage = sample(c("I", "II", "III"), n, TRUE), ward = rbinom(n, 1, 0.4))
first <- rweibull(n, ifelse(d$stage == "III", 0.6, 1.2), 45 * exp(-0.04 * (d$age - 60) - 0.6 * d$ward))
other <- rexp(n, exp(0.05 * (d$age - 60)) / 70)
left <- runif(n, 0, ifelse(d$ward == 1, 40, 90))
d$time <- ceiling(pmin(first, other, left))
d$status <- ifelse(left < pmin(first, other), 0, ifelse(first < other, 1, 2))
d$entry <- sample(0:20, n, TRUE)
d$risk <- round(plogis(-0.8 + 0.04 * (d$age - 60) + 0.5 * (d$stage == "III") + rnorm(n, 0, 0.3)), 2)
write.csv(d, "competing.csv", row.names = FALSE)

found <- list()
keep <- function(name, value, se = NA) found[[name]] <<- data.frame(name, value = c(value), se = c(se))

curve <- survfit(Surv(time, factor(status)) ~ 1, d)
at <- summary(curve, times = horizon)
keep("observed_risk", at$pstate[2], at$std.err[2])
late <- summary(survfit(Surv(entry, entry + time, factor(status)) ~ 1, d, id = seq_len(n)), times = horizon)
keep("observed_risk_late", late$pstate[2], late$std.err[2])
late <- summary(survfit(Surv(entry, entry + time, status > 0) ~ 1, d), times = horizon)
keep("any_event_late", 1 - late$surv, late$std.err)
keep("gray_p", cuminc(d$time, d$status, d$stage)$Tests[1, "pv"])
# survdiff knows no late entry; the log-rank test is Mantel and Haenszel's on the risk sets.
sets <- survSplit(Surv(entry, exit, died) ~ stage, transform(d, exit = entry + time, died = status == 1), cut = 1:200)
sets <- sets[sets$exit %in% names(which(table(sets$exit) > 1)), ]
keep("log_rank_late_p", mantelhaen.test(table(sets$stage, sets$died, sets$exit))$p.value)

score <- function(part) {
  Score(list(model = part$risk), Hist(time, status) ~ 1, part, times = horizon, cause = 1, summary = "ipa")
}
scores <- score(d)
keep("auc", scores$AUC$score$AUC, scores$AUC$score$se)
keep("brier", scores$Brier$score$Brier[2], scores$Brier$score$se[2])
keep("ipa", scores$Brier$score$IPA[2])
keep("brier_by_ward", weighted.mean(sapply(split(d, d$ward), function(part) score(part)$Brier$score$Brier[2]), table(d$ward)))

wolbers <- concordance(Surv(ifelse(status == 2, 1e6, time), status == 1) ~ risk, d, reverse = TRUE)
keep("harrell_c", wolbers$concordance, sqrt(wolbers$var))

# Pair by pair, as in Wolbers et al. (Biostatistics 2014). G[i, j] is j's chance of being followed up to i's time.
followed_until <- function(group) sapply(group, function(own) {
  reverse <- prodlim(Hist(time, status > 0) ~ 1, d[group == own, ], reverse = TRUE)
  stepfun(reverse$time, c(1, reverse$surv))(pmin(d$time, horizon) - 0.25)
})
across <- function(values) matrix(values, n, n, byrow = TRUE)
concordant <- function(weight) sum(weight * (sign(outer(d$risk, d$risk, "-")) + 1) / 2) / sum(weight)
case <- d$status == 1 & d$time <= horizon
outlasts <- outer(d$time, d$time, "<") | (outer(d$time, d$time, "==") & across(d$status != 1))
gone <- outer(d$time, d$time, ">") & across(d$status == 2)
weighted_c <- function(G) concordant(case / diag(G) * (outlasts / G + gone / across(diag(G))))
keep("uno_c", weighted_c(followed_until(rep(0, n))))
G <- followed_until(d$ward)
keep("uno_c_by_ward", weighted_c(G))
keep("auc_by_ward", concordant(outer(case / diag(G), (d$time > horizon | d$status == 2) / diag(G))))

d$pseudo <- pseudo(curve, times = horizon, type = "pstate")[, 2]
line <- glm(pseudo ~ log(-log(1 - risk)), quasi("cloglog", "constant"), d, start = c(0, 1))
slopes <- model.matrix(line) * line$family$mu.eta(line$linear.predictors)
influence <- solve(crossprod(slopes), t(slopes * (d$pseudo - fitted(line))))
keep("calibration_slope", coef(line)[2], sqrt(sum(influence[2, ]^2)))

tests <- list(
  zph = cox.zph(coxph(Surv(time, status == 1) ~ age + stage + ward, d)),
  zph_late = cox.zph(coxph(Surv(entry, entry + time, status == 1) ~ age + stage + ward, d))
)
for (kind in names(tests)) for (term in c("age", "stage", "ward")) keep(paste(kind, term), tests[[kind]]$table[term, "p"])

write.csv(do.call(rbind, found), "competing_values.csv", row.names = FALSE)
