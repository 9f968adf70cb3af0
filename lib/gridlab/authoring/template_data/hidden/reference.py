"""Right answers and inputs for the hidden checks. Students never get this folder."""

import pandas as pd

from labkit import Plot

RAIN = pd.read_csv("rain.csv")
SAMPLES = [RAIN.sample(rows, random_state=rows) for rows in range(6, 36, 3)]


def mean_rain(table: pd.DataFrame) -> pd.Series:
    return table.groupby("station")["mm"].mean()


def plot_totals(table: pd.DataFrame) -> Plot:
    return Plot(bars=table.groupby("station")["mm"].sum(), ylabel="rain (mm)")
