# Rebuilds the CSV files beside this script, with R's survival package alone:
#   Rscript tests/evaluation/coxph/rebuild.R
# patients.csv is simulated. rotterdam.csv is the package's `rotterdam` (Royston and Altman 2013), as recurrence or death.
library(survival)
setwd(dirname(sub("--file=", "", grep("--file=", commandArgs(), value = TRUE))))
set.seed(1)
n <- 300
d <- data.frame(
  age = round(rnorm(n, 60, 10)), count = rnbinom(n, size = 0.7, mu = 5),
  grade = sample(c("I", "II", "III"), n, TRUE, c(0.3, 0.45, 0.25)), smoker = sample(c("no", "yes"), n, TRUE, c(0.7, 0.3))
)
rate <- with(d, exp(0.04 * (age - 60) + 0.5 * log(count + 1) + 0.6 * (grade == "III") + 0.4 * (smoker == "yes")) / 60)
times <- cbind(runif(n, 10, 60), rexp(n, rate), rexp(n, 1 / 80))
d$months <- ceiling(apply(times, 1, min))
d$status <- apply(times, 1, which.min) - 1
d$entry <- floor(runif(n, 0, 0.6) * d$months)
d$weight <- ifelse(runif(n) < 0.15, NA, round(rnorm(n, 75, 12)))
d$site <- ifelse(runif(n) < 0.1, NA, ifelse(d$status == 0 & runif(n) < 0.2, "west", sample(c("north", "south"), n, TRUE)))
write.csv(d, "patients.csv", row.names = FALSE, na = "", quote = FALSE)

found <- list()
keep <- function(case, response, terms, data, ties = "efron") {
  table <- function(right) coef(summary(suppressWarnings(coxph(reformulate(right, response), data, ties = ties))))
  adjusted <- table(terms)
  alone <- do.call(rbind, lapply(terms, table))
  found[[case]] <<- data.frame(
    case, term = rownames(adjusted), coef = adjusted[, 1], se = adjusted[, 3], p = adjusted[, 5],
    unadjusted_coef = alone[, 1], unadjusted_se = alone[, 3], unadjusted_p = alone[, 5]
  )
}
d$grade <- relevel(factor(d$grade), "II")
d$site <- relevel(factor(d$site), "south")
usual <- c("age", "log(count + 1)", "grade", "smoker")
any_event <- "Surv(months, status > 0)"
keep("ties", any_event, usual, d)
keep("breslow", any_event, usual, d, "breslow")
keep("straight", any_event, c("age", "count", "grade", "smoker"), d)
keep("reference", any_event, usual, transform(d, grade = relevel(grade, "I")))
keep("gaps", any_event, c(usual, "weight"), d)
keep("wild", any_event, usual, transform(d, age = replace(age, 1, NA)))
keep("no events", any_event, c(usual, "site"), d)
keep("competing", "Surv(months, status == 1)", usual, d)
keep("entry", "Surv(entry, months, status > 0)", usual, d)

r <- with(rotterdam, data.frame(
  days = ifelse(recur == 1, rtime, dtime), event = pmax(recur, death), age, meno, size, grade, nodes, pgr, er, hormon, chemo
))
write.csv(r, "rotterdam.csv", row.names = FALSE, quote = FALSE)
logs <- c("log(nodes + 1)", "log(pgr + 1)", "log(er + 1)")
keep("rotterdam", "Surv(days, event)", c("age", "meno", "size", "grade", logs, "hormon", "chemo"), r)
write.csv(do.call(rbind, found), "values.csv", row.names = FALSE)

complete <- subset(d, !is.na(weight))
fewer <- coxph(Surv(months, status > 0) ~ age + log(count + 1) + smoker, complete)
test <- anova(fewer, update(fewer, . ~ . + grade + weight))
write.csv(setNames(test[2, 2:4], c("chi_squared", "freedom", "p_value")), "likelihood_ratio.csv", row.names = FALSE)
