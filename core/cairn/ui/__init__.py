"""The parts that pages are made of. Only these and the pages import Streamlit."""
