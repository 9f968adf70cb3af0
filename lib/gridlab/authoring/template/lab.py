# %% [markdown]
# # LAB_NAME
#
# You will practise loops over tables and files. It takes about half an hour.
#
# Write each answer where it says `YOUR CODE HERE`, then run the check below it. The examples carry a tenth of a task's
# points, and hidden checks on other inputs carry the rest.

# %%
from labkit import MODEL, Check, Given, progress

# %% [markdown]
# ## 1. Row sums (2 points)
#
# Write `row_sums(table)`, which returns a list with the sum of each row. The table has at least one row and one column,
# its numbers may be negative, and it must stay unchanged.

# %%
def row_sums(table):
    """Return a list with the sum of each row of table."""
    ### BEGIN SOLUTION
    sums = []
    for row in table:
        sums.append(sum(row))
    return sums
    ### END SOLUTION

# %%
check = Check("row_sums", points=2, rules={"unchanged": True})
check.example([[1, 2, 3], [4, 5, 6]], gives=[6, 15])
check.example([[7], [-2], [0]], gives=[7, -2, 0])
check.agrees_with(MODEL)
check.report()

# %% [markdown]
# ## 2. The largest number (2 points)
#
# Write a program that prints the largest number in `numbers.txt`. The file holds at least one whole number, with spaces
# or line breaks between numbers. They may be negative.

# %%
# %%writefile largest.py
### BEGIN SOLUTION
with open("numbers.txt") as file:
    numbers = [int(word) for word in file.read().split()]
print(max(numbers))
### END SOLUTION

# %%
# %run largest.py

# %%
check = Check("largest.py", points=2)
check.example(Given(files={"numbers.txt": "3 14 15\n92 6\n"}), gives="92")
check.example(Given(files={"numbers.txt": "-8 -1\n"}), gives="-1")
check.agrees_with(MODEL)
check.report()

# %% [markdown]
# ## 3. A good test (1 point, marked by a person)
#
# Give a `numbers.txt` that would show up a mistake in a program for task 2, and say which mistake.
#
# | points | for |
# |---|---|
# | 0.5 | a file on which a likely mistake gives a wrong result |
# | 0.5 | saying why it does |
#
# marked by a person: testing, 1 point
# ### BEGIN SOLUTION
# A file with only `-5`. A program that starts its search from 0 prints 0, which is not in the file.
# ### END SOLUTION

# %%
progress()

# %% [markdown]
# ## Handing in
#
# Choose *Kernel > Restart Kernel and Run All Cells*, save, and upload `LAB_NAME.ipynb`.
