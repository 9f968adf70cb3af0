# %% [markdown]
# # LAB_NAME
#
# You will count, average and plot a year of rain with pandas. It takes about half an hour.
#
# `rain.csv` holds made-up measurements: the `month`, the `station`, and the rain in `mm`. A few are missing. Write each
# answer where it says `YOUR CODE HERE`, then run the check below it. The examples carry a tenth of a task's points, and
# hidden checks carry the rest.

# %%
import matplotlib.pyplot as plt
import pandas as pd

from labkit import MODEL, Check, Plot, progress

rain = pd.read_csv("rain.csv")
rain.head(6)

# %% [markdown]
# ## 1. Wet months (1 point)
#
# Set `wet` to the number of rows of `rain` with more than 80 mm.

# %%
### BEGIN SOLUTION
wet = (rain["mm"] > 80).sum()
### END SOLUTION

# %%
check = Check("wet", points=1)
check.satisfies(lambda n: None if type(n) is int else "It should be a whole number.", about="a count", weight=None)
### BEGIN HIDDEN TESTS
check.equals(MODEL)
### END HIDDEN TESTS
check.report()

# %% [markdown]
# ## 2. Mean rain (2 points)
#
# Write `mean_rain(table)` for any table with the columns `station` and `mm`. It returns a Series with each station's
# mean, indexed by station in alphabetical order. Missing measurements do not count, and the table must stay unchanged.

# %%
def mean_rain(table):
    """Return a Series with the mean mm of each station."""
    ### BEGIN SOLUTION
    return table.groupby("station")["mm"].mean()
    ### END SOLUTION

# %%
check = Check("mean_rain", points=2, tolerance=1e-9, rules={"unchanged": True})
check.example(pd.DataFrame({"station": ["b", "a", "b"], "mm": [1, 5, 2]}), gives=pd.Series({"a": 5, "b": 1.5}))
check.example(pd.DataFrame({"station": ["c", "c"], "mm": [4.5, None]}), gives=pd.Series({"c": 4.5}))
check.agrees_with(MODEL)
check.report()

# %% [markdown]
# ## 3. A bar chart (2 points)
#
# Write `plot_totals(table)`, which draws one bar for each station's total rain, in alphabetical order. Label the y axis
# `rain (mm)`.

# %%
def plot_totals(table):
    """Draw a bar chart of the total mm of each station."""
    ### BEGIN SOLUTION
    totals = table.groupby("station")["mm"].sum()
    plt.bar(totals.index, totals)
    plt.ylabel("rain (mm)")
    ### END SOLUTION

# %%
check = Check("plot_totals", points=2, plot=True)
two_bars = Plot(bars={"a": 5, "b": 3}, ylabel="rain (mm)")
check.example(pd.DataFrame({"station": ["b", "a", "b"], "mm": [1, 5, 2]}), gives=two_bars)
check.agrees_with(MODEL)
check.report()

# %%
plot_totals(rain)

# %%
progress()

# %% [markdown]
# ## Handing in
#
# Choose *Kernel > Restart Kernel and Run All Cells*, save, and upload `LAB_NAME.ipynb`.
