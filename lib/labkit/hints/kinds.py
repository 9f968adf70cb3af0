"""The kinds of edit that beginners need, likeliest first, each with the question that a student is asked."""

from enum import Enum


class Kind(Enum):
    """A value is the mistake's name in the class report, and its question. No question gives the change away."""

    NAME = "a misspelt or unknown name", "Is every name here spelt as it should be, and known by then?"
    NO_START = "a variable with no start value", "What does each variable here hold the first time that this line runs?"
    RETURNS_NONE = "using what a method returns", "Does that method give back the new list, or change the list itself?"
    CALL = "the wrong brackets, or none", "Does this line call something or look something up? Do its brackets say so?"
    ASSIGNMENT = "assigning or comparing", "Does this line give the variable the value that you mean it to have?"
    CHAINED = "a condition that Python reads otherwise", "How does Python group the parts of this condition?"
    QUOTED = "code in quotes", "Is what stands in quotes here meant as text, or as something to work out?"
    PRINTS = "printing in place of returning", "Does the caller get this value, or only the screen?"
    EARLY_RETURN = "a return inside the loop", "Has the loop seen all that it needs to when this line runs?"
    NO_RETURN = "a missing return", "What does the function give back if it gets past this line?"
    NEW_KEY = "a key that is not there yet", "What happens on this line the first time that a key turns up?"
    ITEM_OR_LIST = "an item in place of a list", "Is what you add here one item, or a list of items?"
    LOOP_OVER = "looping over the wrong thing", "Which values does this loop go through: items, or their positions?"
    EMPTY = "a test for empty that misses some", "Does this test notice every kind of empty input?"
    MISPLACED = "a start value in the wrong place", "When should this be set: once, or afresh each time round a loop?"
    COMPARISON = "a comparison", "For exactly which values is this comparison true? Are those the ones that you mean?"
    ONE_END = "a test with only one bound", "Which values should this test keep out? Does it keep out all of them?"
    NEVER_TAKEN = "an item that is never taken off", "What is different the next time that the loop comes to this line?"
    NO_STEP = "a loop whose test never changes", "What changes each time round this loop, so that it can end?"
    SORT_KEY = "ordering by the wrong thing", "By what are the items compared here, and which should come first?"
    SHARED = "one list under two names", "Is each list here a new one, or the same list that is used elsewhere?"
    CHANGES_INPUT = (
        "changing an argument",
        "Whose list is changed here: one of your own, or the one that you were given?",
    )
    SIZE = "the wrong size", "Which size do you need here: that of the whole, or that of one of its rows?"
    BOUND = "off by one", "Work this line out by hand. Is each number exactly right, or too high or too low?"
    VALUE = "a wrong value", "Which value does this line give or use? Is it the one that is needed?"
    INDENT = "a line in the wrong block", "How often should this line run, and under which condition?"
    LOST = "a value that is lost", "Which value is needed after this line, and does a variable still hold it?"
    TEXT = "text in the wrong form", "Which text can turn up here? Think of capitals, spaces and separators."
    GOES_ON = "a loop that stops too soon or too late", "Once this line has run, should the loop go on?"
    CONDITION = "a condition", "For which values is this condition true? Are those the ones that you mean?"
    OPERATOR = "a wrong operation", "What exactly does each operation on this line do? Is that what you need?"
    TYPE = "a value of the wrong type", "Which type of value do you have here, and which is needed?"
    POSITION_OR_ITEM = "a position in place of an item", "Do you need a position here, or the item at that position?"
    PART = "the whole in place of a part", "Do you need the whole of this value here, or a part of it?"
    ORDER = "the wrong order", "Do things come in the right order here: in this line, and in what it gives?"
    SEQUENCE = "lines in the wrong order", "Do this line and the one above it come in the right order?"
    MIXED_UP = "variables in each other's places", "Is each variable on this line where you mean it to be?"
    VARIABLE = "the wrong variable", "Is each variable on this line the one that you mean?"
    FACTOR = "a missing factor", "Work out one term by hand. Is every part of it on this line?"
    # A guard or a deletion can hide a slip, so these are tried last.
    BASE_CASE = "a missing base case", "Can this function cope with the smallest input there is?"
    BLOCK = "a block that does harm", "What do this line and those indented under it do? Is that right each time?"
    NEEDLESS = "a line that does harm", "What does this step do to the result, and do you want that?"
    # No edit has this. It is all that is known when edits to different lines each mend the answer.
    EITHER = "lines that do not fit each other", "Do these lines fit each other? Only one of them needs to change."
    # Nor these. They are all that is known of a change that was borrowed from a right answer.
    DIFFERS = "a line that needs changing", "Work this line out by hand for a small input. Does it do what you need?"
    STEP_BEFORE = "a missing step", "What has to happen before this line, that your code does not do yet?"
    STEP_AFTER = "a missing step", "What has to happen after this line, that your code does not do yet?"

    @property
    def mistake(self) -> str:
        return self.value[0]

    @property
    def question(self) -> str:
        return self.value[1]


# Where one of these gets an answer past an error, it was needed, even if the answer stays wrong.
STEPPING_STONES = list(Kind)[: list(Kind).index(Kind.MISPLACED) + 1]
# With one of these, a sound line can be made to suit a wrong one.
OFFSETTING = {
    Kind.COMPARISON,
    Kind.SIZE,
    Kind.BOUND,
    Kind.CONDITION,
    Kind.OPERATOR,
    Kind.ORDER,
    Kind.MIXED_UP,
    Kind.DIFFERS,
}
