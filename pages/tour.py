from cairn.ui.tour.page import tour_page

tour_page()
