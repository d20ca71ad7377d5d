"""First and last names that are also dates, common English words or machine-learning terms."""

_DATES = """
    jan feb mar apr may jun jul aug sep oct nov dec january march april june july august
    mon tue wed thu fri sat sun monday friday sunday day week weeks spring summer autumn winter
"""
_COMMON_WORDS = """
    ace and are art ash ball banks bar base bell best bill bird black blue board book brown can case chance
    chase close code cook cross dean del den der due early else even fair faith field fine for frank free gold
    good grace grade grant gray green grey guy had hall hand has head her high hill him his hope house how ill
    joy just key king land lane last late law lead less let line link little long love low made main man many
    mark marks max mean miles min more much name near new non not now one our page park pass per plan post
    power price rank read real red report rice rich ring rose run sample score see sharp she short small son
    song soon star still stone strong student system take tan team ten test the too top train true two user
    van von wall ward was way well west white will win wise wood work you young
"""
_TECHNICAL_TERMS = """
    ada adam admin ann bart bayes bert boost brier carlo cohen cox data dice elmo euler fisher forest forrest
    gabor gan gauss gini hamming hough huber info jaccard kalman kendall lasso lin markov matthews mel monte
    newton pearson rand ridge shannon sobel spearman swin taylor tree welch wiener xavier
"""

AMBIGUOUS_NAMES = frozenset(f"{_DATES} {_COMMON_WORDS} {_TECHNICAL_TERMS}".split())
