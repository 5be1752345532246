import subprocess
import sys

WITHOUT_SCIKIT_SURVIVAL = """
import sys
sys.modules["sksurv"] = None
import importlib, pkgutil, numpy as np, survcore
for module in pkgutil.walk_packages(survcore.__path__, "survcore."):
    importlib.import_module(module.name)
x = np.random.default_rng(0).normal(size=(40, 2))
model = survcore.PenalizedCox().fit(x, np.column_stack([np.ones(40), np.exp(x[:, 0])]))
assert len(model.predict_survival_function(x, return_array=True)) == 40
model.predict_survival_function(x)
"""


def test_without_scikit_survival_all_imports_and_what_needs_it_names_the_remedy():
    done = subprocess.run([sys.executable, "-c", WITHOUT_SCIKIT_SURVIVAL], capture_output=True, text=True)
    assert "InputError: A step function needs scikit-survival. Install it" in done.stderr.splitlines()[-1]
