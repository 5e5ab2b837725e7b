"""Names that point at no private person. Whatever a customer could be called is not among them."""

import re


def _listed(names: str) -> frozenset[str]:
    return frozenset(name.strip().casefold() for name in names.split(","))


_HISTORICAL = _listed("""
    Shakespeare, William Shakespeare, Einstein, Albert Einstein, Isaac Newton, Charles Darwin, Marie Curie,
    Galileo, Galileo Galilei, Copernicus, Nicolaus Copernicus, Johannes Kepler, Nikola Tesla, Thomas Edison,
    Alan Turing, Ada Lovelace, Louis Pasteur, Sigmund Freud, Carl Friedrich Gauss, Leonhard Euler,
    Richard Feynman, Stephen Hawking, Niels Bohr, Michael Faraday, Florence Nightingale, Johannes Gutenberg,
    Aristotle, Plato, Socrates, Pythagoras, Archimedes, Euclid, Hippocrates, Herodotus, Sophocles, Confucius,
    Buddha, Jesus Christ, Sun Tzu, Lao Tzu, Marcus Aurelius, Thomas Aquinas, Machiavelli, Niccolò Machiavelli,
    Voltaire, Descartes, René Descartes, Immanuel Kant, Nietzsche, Friedrich Nietzsche, Karl Marx,
    Jean-Jacques Rousseau, Julius Caesar, Alexander the Great, Cleopatra, Tutankhamun, Charlemagne,
    Genghis Khan, Joan of Arc, Jeanne d'Arc, Christopher Columbus, Napoleon, Napoléon, Napoleon Bonaparte,
    Napoléon Bonaparte, Henry VIII, Louis XIV, Elizabeth I, Queen Victoria, Otto von Bismarck, Simón Bolívar,
    George Washington, Abraham Lincoln, Thomas Jefferson, Benjamin Franklin, Theodore Roosevelt,
    Franklin D. Roosevelt, John F. Kennedy, Winston Churchill, Charles de Gaulle, Mahatma Gandhi,
    Nelson Mandela, Martin Luther King, Martin Luther King Jr, Hitler, Adolf Hitler, Stalin, Joseph Stalin,
    Vladimir Lenin, Mussolini, Benito Mussolini, Mao Zedong, Leonardo da Vinci, Michelangelo, Rembrandt,
    Van Gogh, Vincent van Gogh, Picasso, Pablo Picasso, Claude Monet, Frida Kahlo, Salvador Dalí, Mozart,
    Wolfgang Amadeus Mozart, Beethoven, Ludwig van Beethoven, Johann Sebastian Bach, Frédéric Chopin,
    Tchaikovsky, Dante Alighieri, Miguel de Cervantes, Goethe, Johann Wolfgang von Goethe, Molière,
    Jane Austen, Charles Dickens, Mark Twain, Edgar Allan Poe, Oscar Wilde, Tolstoy, Leo Tolstoy, Dostoevsky,
    Fyodor Dostoevsky, Franz Kafka, Virginia Woolf, George Orwell, Ernest Hemingway, Emily Dickinson,
    Fahrenheit, Celsius
""")

# A surname is an eponym only with the thing that bears it: "Parkinson's disease", but not "Mr Parkinson",
# and not "Okafor's disease".
_EPONYMS = [
    (
        _listed("""
            Addison, Alzheimer, Asperger, Bell, Crohn, Cushing, Down, Ehlers-Danlos, Graves, Guillain-Barré,
            Hashimoto, Hodgkin, Huntington, Kaposi, Kawasaki, Klinefelter, Lou Gehrig, Lyme, Marfan, Ménière,
            Paget, Parkinson, Raynaud, Sjögren, Tay-Sachs, Tourette, Turner, Wilson, Duchenne, Epstein-Barr
        """),
        "disease|syndrome|palsy|lymphoma|sarcoma|thyroiditis|virus|muscular",
    ),
    (
        _listed("""
            Amdahl, Avogadro, Bayes, Bellman-Ford, Bernoulli, Boltzmann, Boyer-Moore, Boyle, Cauchy, Collatz,
            Conway, Coulomb, Diffie-Hellman, Dijkstra, Doppler, Dunning-Kruger, Euler, Faraday, Fermat,
            Fibonacci, Fisher, Fisher-Yates, Floyd, Floyd-Warshall, Fourier, Gauss, Gödel, Goldbach, Hamming,
            Heisenberg, Heron, Hilbert, Hooke, Hubble, Huffman, Kadane, Kalman, Kepler, Kirchhoff, Kruskal,
            Knuth-Morris-Pratt, Lagrange, Laplace, Levenshtein, Liskov, Luhn, Markov, Maslow, Maxwell, Mendel,
            Merkle, Moore, Murphy, Nash, Newton, Newton-Raphson, Occam, Ohm, Pareto, Pascal, Pearson, Planck,
            Poisson, Prim, Riemann, Schrödinger, Shannon, Simpson, Spearman, Tarjan, Taylor, Turing, Darwin
        """),
        "(?:first |second |third |last |little )?(?:algorithm|theorem|law|equation|conjecture|hypothesis"
        "|principle|paradox|constant|transform|series|sequence|distance|distribution|formula|triangle|razor"
        "|equilibrium|effect|filter|chain|tree|coding|correlation|entropy|machine|theory|hierarchy)",
    ),
]
_BEARERS = [
    (names, re.compile(rf"(?:['’]s?)?[ -](?:{things})s?\b", re.IGNORECASE)) for names, things in _EPONYMS
]
_ADDRESSED = re.compile(r"\b(?:mr|mrs|ms|mx|miss|dr|dear|name)\b.{0,5}\Z", re.IGNORECASE)


def is_public(text: str, start: int, end: int) -> bool:
    name = text[start:end].casefold()
    if name in _HISTORICAL or any(name in names and thing.match(text, end) for names, thing in _BEARERS):
        return not _ADDRESSED.search(text[max(0, start - 12) : start].replace("_", " "))
    return False
