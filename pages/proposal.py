from cairn.ui.frame import open_page
from cairn.ui.review.proposal import show_proposal
from cairn.ui.session import go_to, number_in_address

number = number_in_address("proposal")
project = open_page(f"Proposal {number}")
show_proposal(project, number or go_to("review", project))
