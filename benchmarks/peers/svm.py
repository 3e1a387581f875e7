"""scikit-learn's usual text classifier."""

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import Pipeline, make_pipeline, make_union
from sklearn.svm import LinearSVC


def text_svm(*, letters: bool = False) -> Pipeline:
    """It reads words and bigrams and, with `letters`, runs of letters."""
    vectorizers = [TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True)]
    if letters:
        vectorizers.append(TfidfVectorizer(analyzer="char", ngram_range=(3, 5), sublinear_tf=True))
    return make_pipeline(make_union(*vectorizers), LinearSVC(random_state=0))
