"""What goes back: feedback pages, the class report, grade sheets and Gradescope's results."""
