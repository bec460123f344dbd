package io.warmpath.prompt.tokenizer;

/**
 * A token that is looked for in the text before the model sees it.
 *
 * @param singleWord it does not count next to a word character
 * @param lstrip it swallows the white space before it
 * @param rstrip it swallows the white space after it
 * @param normalized it is looked for after normalization, rather than before
 */
record AddedToken(String content, int id, boolean singleWord, boolean lstrip, boolean rstrip, boolean normalized) {
    boolean dependsOnNeighbours() {
        return singleWord || lstrip || rstrip;
    }

    AddedToken withContent(String other) {
        return new AddedToken(other, id, singleWord, lstrip, rstrip, normalized);
    }
}
